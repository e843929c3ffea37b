on run argv
	set {theKind, theTitle, theMessage, theInitial} to items 1 thru 4 of argv
	if theKind is "banner" then
		display notification theMessage with title theTitle
		return "yes:"
	end if
	activate
	try
		if theKind is "message" then
			display dialog theMessage with title theTitle buttons {"OK"} default button 1
		else if theKind is "confirm" then
			display dialog theMessage with title theTitle buttons {"No", "Yes"} cancel button 1
		else if theKind is "prompt" then
			return "yes:" & text returned of (display dialog theMessage with title theTitle default answer theInitial)
		else
			set theChoices to items 5 thru -1 of argv
			set picked to choose from list theChoices with title theTitle with prompt theMessage
			if picked is false then return "no"
			repeat with n from 1 to count of theChoices
				if id of (item n of theChoices) is id of (item 1 of picked) then return "yes:" & (n - 1)
			end repeat
		end if
	on error number -128
		return "no"
	end try
	return "yes:"
end run
