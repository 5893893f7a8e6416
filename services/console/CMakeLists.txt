segue_plugin(console segue_common segue_report)
