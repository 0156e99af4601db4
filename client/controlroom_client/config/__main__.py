import sys

from controlroom_client.config.command import main

sys.exit(main())
