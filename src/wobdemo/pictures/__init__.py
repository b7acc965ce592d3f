"""What is done with Pillow in several places. Only those who draw or encode import it."""
