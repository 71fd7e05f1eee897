colours: [red, {dark: blue}]
