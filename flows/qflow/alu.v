// A register file of eight 12-bit words around a small arithmetic unit.
module alu (
    input clk,
    input reset,
    input write,
    input [2:0] operation,
    input [2:0] left_index,
    input [2:0] right_index,
    input [2:0] target_index,
    input [11:0] constant,
    output reg [11:0] result,
    output reg zero
);
  reg [11:0] registers[0:7];
  wire [11:0] left = registers[left_index];
  wire [11:0] right = registers[right_index];
  reg [11:0] value;

  always @* begin
    case (operation)
      3'd0: value = constant;
      3'd1: value = left + right;
      3'd2: value = left - right;
      3'd3: value = left & right;
      3'd4: value = left | right;
      3'd5: value = left ^ right;
      3'd6: value = left << right[1:0];
      default: value = left + constant;
    endcase
  end

  always @(posedge clk) begin
    if (write) registers[target_index] <= value;
    result <= reset ? 12'd0 : value;
    zero <= value == 12'd0;
  end
endmodule
