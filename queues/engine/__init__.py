"""The only code that changes an item's state.

Each rule loads rows into a `Ledger`, moves them in Python, and leaves the writing to it.
"""
