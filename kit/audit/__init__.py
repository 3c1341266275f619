"""`policylab audit`: how well any model keeps a policy. Also the judge, which `grade` shares."""
