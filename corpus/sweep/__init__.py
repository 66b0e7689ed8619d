"""Build any Debian source package by its own rules under `bailey build`, and run its tests."""
