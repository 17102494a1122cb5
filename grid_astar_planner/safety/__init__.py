"""The watchdog's rules. S1 to S12 in comments are the numbers of the rules in docs/safety.md."""
