segue_test(explain segue_explain)
segue_bridge(explain segue_explain)
