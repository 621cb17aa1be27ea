"""The mechanisms that come with the package. They use the public API alone, as yours would."""
