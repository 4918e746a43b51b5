from vcf_esm.cli.main import main

main()
