"""What UiPath's queue calls need beyond the engine. See docs/how-to/uipath.md."""
