plan:
	TF_VAR_extra_domains=$(EXTRA_DOMAINS) terraform plan
