"""The wire protocols: VNC's RFB, and the messages of Universe's rewarder."""
