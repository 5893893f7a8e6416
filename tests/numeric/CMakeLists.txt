segue_test(numeric segue_numeric)
segue_bridge(numeric segue_numeric)
