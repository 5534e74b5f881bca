"""What is served over HTTP: the private studio, the public diary and the API."""
