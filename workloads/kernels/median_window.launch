# an image of 256 x 128 pixels
[buffer image]
type = u8
count = 32768
fill = random 0 256

[buffer filtered]
type = u8
count = 32768

[launch median_window]
grid = 8, 16
block = 32, 8
args = image, filtered, 256, 128
