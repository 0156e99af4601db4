"""UiPath's queue and asset calls. See docs/how-to/uipath.md."""
