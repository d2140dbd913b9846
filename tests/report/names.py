MARKUP = "<img src=x onerror=alert(1)>"
SCRIPT_END = "it's </script><b>"
