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
  file: desks.224fb4f9293d.safetensors
  sha256: 224fb4f9293da2790085059b55dbae4ac8f0426cac94014b29ecb034320fa413
  questions:
    desk: 0
    tier: 1
    blue: 2
