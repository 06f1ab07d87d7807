from wavecc.cli import main

raise SystemExit(main())
