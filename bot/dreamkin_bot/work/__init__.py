"""Gets work done in order and on time. What there is to do lives in SQL, so none is lost with the process."""
