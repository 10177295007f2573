version: 3
model: starter
questions:
  desk:
    type: choice
    instructions: Which desk?
    criteria:
    - north
    - south
    - east
  tier:
    type: score
    instructions: Which tier?
    criteria:
    - one
    - two
    - three
  blue:
    type: noul
    instructions: Is it for the blue team?
learned:
  file: desks.35ba8b612b19.safetensors
  sha256: 35ba8b612b19b59dd4e46484343b08db644a17ef2505ea017fd94314162073a7
  questions:
    desk: 0
    tier: 1
    blue: 2
