"""What is made from episodes: videos and datasets."""
