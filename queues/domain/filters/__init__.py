"""The syntax of filters, and what they match."""
