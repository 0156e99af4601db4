"""A whole site's definitions: exporting them, and applying them here or elsewhere."""
