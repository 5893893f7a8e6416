segue_test(decisions segue_decisions)
