"""A Matplotlib function for each analysis. Each draws on `ax`, or on a new figure, and returns the axes."""
