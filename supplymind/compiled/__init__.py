"""The little machinery that lets plain functions over record arrays compile to fast code."""
