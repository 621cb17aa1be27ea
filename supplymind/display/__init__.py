"""What the web pages need to draw and play SupplyMind."""
