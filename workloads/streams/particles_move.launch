# 720896 particles of 28 bytes
[buffer particles]
type = f32
count = 5046272
fill = random -1 1

[launch particles_move]
grid = 2816
block = 256
args = particles, 720896, 0.125
