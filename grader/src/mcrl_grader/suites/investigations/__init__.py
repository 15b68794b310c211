"""The hidden checks of `investigations`."""
