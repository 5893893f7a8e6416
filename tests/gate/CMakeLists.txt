segue_test(gate segue_gate)
