"""Scripts that run the chapters and build the site and the course."""
