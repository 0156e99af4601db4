#!/usr/bin/env python
from controlroom.cli import main

if __name__ == "__main__":
    main()
