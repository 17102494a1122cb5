"""The watchdog's rules: scans, requests and time in; allowed velocity and reason out."""
