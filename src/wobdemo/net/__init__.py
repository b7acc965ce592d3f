"""What servers and clients share: sockets, the guarded web server, the rewarder's messages."""
