"""Recording the console and the requests of a browser, for debugging a site."""
