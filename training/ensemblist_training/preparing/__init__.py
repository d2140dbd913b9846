"""From a table to rows that can be split honestly: leaks are found and stopped here."""
