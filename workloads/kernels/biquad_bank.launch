# 1024 channels of 256 samples
[buffer samples]
type = f32
count = 262144
fill = random -1 1

[buffer filtered]
type = f32
count = 262144

[launch biquad_bank]
grid = 32
block = 32
args = {f32 0.2, f32 0.4, f32 0.2, f32 -0.5, f32 0.3}, samples, filtered, 1024, 256
