# 2048 lines of 96 characters
[buffer text]
type = u8
count = 196608
fill = random 32 72

[buffer summaries]
type = s32
count = 8192

[launch token_scanner]
grid = 32
block = 64
args = text, summaries, 96
