workspace(name = "atomburn")

local_repository(
    name = "rules_cc",
    path = "tools/stand_ins/rules_cc",
)
