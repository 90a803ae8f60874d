# 6 channels of 491520 samples
[buffer tracks]
type = s16
count = 2949120
fill = random -32768 32768

[buffer gains]
type = s32
count = 6
fill = random 64 256

[buffer frames]
type = s16
count = 2949120

[launch audio_interleave]
grid = 960, 6
block = 512
args = tracks, gains, frames, 491520
