# 64 sequences of 12 symbols, 64 states
[buffer transitions]
type = f32
count = 4096
fill = random -4 0

[buffer emissions]
type = f32
count = 1024
fill = random -4 0

[buffer symbols]
type = u8
count = 768
fill = random 0 16

[buffer back]
type = u8
count = 49152

[buffer scores]
type = f32
count = 4096

[launch viterbi_path]
grid = 64
block = 64
args = transitions, emissions, symbols, back, scores, 64, 12
