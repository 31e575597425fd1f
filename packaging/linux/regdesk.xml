<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-regdesk">
    <comment>regdesk project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="regdesk"/>
    <glob pattern="*.regdesk"/>
  </mime-type>
</mime-info>
