"""What `./dev` needs to set up, isolate and test the project on any Linux machine."""
