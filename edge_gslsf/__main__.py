from edge_gslsf.cli.main import main

raise SystemExit(main())
