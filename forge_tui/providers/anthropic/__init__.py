"""Claude over the Messages API, directly or through a cloud."""
