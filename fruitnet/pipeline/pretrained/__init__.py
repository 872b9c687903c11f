"""The default for photos: a pretrained network's features, with a calibrated classifier on top."""
