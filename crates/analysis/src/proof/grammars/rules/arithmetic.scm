; A lost operand, swapped operands and lost brackets, for the grammars that name these nodes alike.

((binary_expression left: (_) @part operator: ["+" "-" "*" "/" "%" "&" "|"]) @whole (#set! further))
((binary_expression operator: ["+" "*" "|"] right: (_) @part) @whole (#set! further))
((binary_expression left: (_) @first operator: ["-" "/"] right: (_) @second) (#set! further))
([
  (binary_expression left: (parenthesized_expression (binary_expression operator: ["+" "-"]) @part) @whole operator: ["*" "/" "%"])
  (binary_expression operator: ["-" "*" "/" "%"] right: (parenthesized_expression (binary_expression operator: ["+" "-"]) @part) @whole)
  (binary_expression left: (parenthesized_expression (binary_expression operator: "||") @part) @whole operator: "&&")
  (binary_expression operator: "&&" right: (parenthesized_expression (binary_expression operator: "||") @part) @whole)
] (#set! further))
