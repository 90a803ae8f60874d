# 5 layers of 589824 pixels
[buffer layers]
type = f32
count = 11796480
fill = random 0 1

[buffer out]
type = f32
count = 2359296

[launch blend_layers]
grid = 2304
block = 256
args = layers, out, 589824, 5
