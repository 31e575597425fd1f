import sys

if sys.argv[1:] == ["--isolated-reader"]:
    from regdesk.data.isolated.child import serve

    serve()

from regdesk.cli.main import main

sys.exit(main())
