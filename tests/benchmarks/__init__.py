import compileall

import regdesk  # Sets the BLAS thread count, which must happen before numpy loads.

# As in an installed copy, even where the environment says not to write bytecode.
compileall.compile_dir(regdesk.__path__[0], quiet=1)
